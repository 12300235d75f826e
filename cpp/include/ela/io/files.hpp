// Reading entire text files, and writing files atomically. Failures throw InputError.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/io/ascii.hpp"

namespace ela::detail {

inline constexpr std::uintmax_t max_file_bytes = std::uintmax_t{8} << 30;

// Replaces each UTF-8 no-break space, which text copied from a web page contains, by two spaces.
inline std::string replace_nbsp(std::string text) {
    for (auto position = text.find("\xC2\xA0"); position != std::string::npos;
         position = text.find("\xC2\xA0", position))
        text[position] = text[position + 1] = ' ';
    return text;
}

// Whether `path` ends in one of `suffixes`, in any letter case.
inline bool has_suffix(const std::string& path, std::initializer_list<std::string_view> suffixes) {
    const std::string extension = std::filesystem::path(path).extension().string();
    return std::any_of(suffixes.begin(), suffixes.end(), [&](std::string_view suffix) {
        return equals_ignore_case(extension, suffix);
    });
}

// Whether `path` ends in the suffix of a format that the Python package decompresses.
inline bool has_compression_suffix(const std::string& path) {
    return has_suffix(path, {".gz", ".bz2", ".xz", ".zst", ".zip"});
}

// Throws if plain text saved at `path` would be read back as a corrupt compressed file, workbook or
// Parquet file.
inline void require_plain_text_suffix(const std::string& path) {
    if (!has_compression_suffix(path) && !has_suffix(path, {".xlsx", ".xlsm", ".parquet", ".pq"}))
        return;
    throw_input_error(path, ": the output is saved as plain text; remove the suffix ",
                      std::filesystem::path(path).extension().string(),
                      ", and compress or convert the file afterwards");
}

// Throws if `text`, which is all or part of the file at `path`, contains a null byte.
inline void require_plain_text(std::string_view text, const std::string& path) {
    if (text.find('\0') == std::string_view::npos) return;
    throw_input_error(path,
                      ": is not plain text (UTF-16, compressed or binary?); save it as UTF-8. "
                      "`pyela` decompresses one file named *.gz, *.bz2, *.xz, *.zst or *.zip");
}

// Throws if `path` contains a null byte, where the operating system would truncate it.
inline void validate_path(const std::string& path) {
    if (path.find('\0') != std::string::npos)
        throw_input_error(path.c_str(),
                          ": is followed by a null byte, which a path cannot contain");
}

// The contents of a text file or pipe of at most max_file_bytes, with no-break spaces replaced.
inline std::string read_file(const std::string& path) {
    validate_path(path);
    std::error_code error;
    const auto status = std::filesystem::status(path, error);
    if (!std::filesystem::exists(status)) throw_input_error(path, ": no such file");
    if (std::filesystem::is_directory(status))
        throw_input_error(path, ": is a directory, expected a file");
    if (has_compression_suffix(path)) {
        throw_input_error(path,
                          ": is compressed, and `ela` links no compression library; use `pyela`, "
                          "which reads it, or decompress it first");
    }
    std::ifstream file(path, std::ios::binary);
    if (!file) throw_input_error(path, ": cannot be read");
    std::string text;
    const std::uintmax_t size = std::filesystem::file_size(path, error);  // fails for a pipe
    const auto require_size = [&](std::uintmax_t byte_count) {
        if (byte_count > max_file_bytes)
            throw_input_error(path, ": is larger than the limit of 8 GiB");
    };
    if (!error) {
        require_size(size);
        text.reserve(size);
    }
    std::array<char, 1 << 16> block{};
    while (file.read(block.data(), block.size()).gcount() > 0) {
        const std::string_view part(block.data(), static_cast<std::size_t>(file.gcount()));
        require_plain_text(part, path);
        require_size(text.append(part).size());
    }
    if (file.bad()) throw_input_error(path, ": cannot be read");
    return replace_nbsp(std::move(text));
}

// Up to the first `byte_count` bytes of a file; empty if the file cannot be read.
inline std::string read_file_prefix(const std::string& path, std::size_t byte_count) {
    std::string text(byte_count, '\0');
    std::ifstream file(path, std::ios::binary);
    file.read(text.data(), static_cast<std::streamsize>(byte_count));
    text.resize(static_cast<std::size_t>(file.gcount()));
    return replace_nbsp(std::move(text));
}

// Splits `path_list` at its commas, unless it is itself the path of an existing file.
inline std::vector<std::string> split_paths(const std::string& path_list) {
    std::error_code error;
    if (std::filesystem::exists(path_list, error)) return {path_list};
    std::vector<std::string> paths(1);
    for (const char character : path_list) {
        if (character != ',') {
            paths.back() += character;
        } else if (!paths.back().empty()) {
            paths.emplace_back();
        }
    }
    if (paths.size() > 1 && paths.back().empty()) paths.pop_back();
    return paths;
}

// write() creates a temporary file in the target's directory, and commit() renames all of them to
// their targets. Without commit(), the temporary files are removed and the targets are unchanged.
class AtomicFileWriter {
public:
    AtomicFileWriter() = default;
    AtomicFileWriter(const AtomicFileWriter&) = delete;
    AtomicFileWriter& operator=(const AtomicFileWriter&) = delete;

    ~AtomicFileWriter() {
        std::error_code ignored;
        for (const PendingFile& file : pending_files_)
            std::filesystem::remove(file.temporary_path, ignored);
    }

    void write(const std::string& path, std::string_view text) {
        namespace fs = std::filesystem;
        validate_path(path);
        std::error_code error;
        const fs::file_status status = fs::status(path, error);
        const bool exists = fs::exists(status);
        // A device or a pipe cannot be replaced and has no contents to preserve: write directly.
        if (exists && !fs::is_regular_file(status))
            return write_and_close(std::fopen(path.c_str(), "wb"), path, text);
        // Check for write permission by appending nothing; a rename would replace a read-only file.
        if (exists) write_and_close(std::fopen(path.c_str(), "ab"), path, "");

        const std::string target_path =
            fs::weakly_canonical(fs::absolute(path, error), error).string();
        if (error) throw_input_error(path, ": ", error.message());
        for (const PendingFile& other : pending_files_) {
            if (other.target_path == target_path) throw_input_error(path, ": is named twice");
        }
        std::FILE* file = nullptr;
        std::string temporary_path;
        for (int attempt = 0; attempt == 0 || (file == nullptr && errno == EEXIST); ++attempt) {
            temporary_path = fs::path(target_path)
                                 .replace_filename(concat_to_string(".pyela-draft-", attempt))
                                 .string();
            file = std::fopen(temporary_path.c_str(), "wbx");
        }
        if (file != nullptr) {
            pending_files_.push_back({temporary_path, target_path});
            if (exists) fs::permissions(temporary_path, status.permissions(), error);
        }
        write_and_close(file, path, text);
    }

    void commit() {
        for (; !pending_files_.empty(); pending_files_.pop_back()) {
            std::error_code error;
            std::filesystem::rename(pending_files_.back().temporary_path,
                                    pending_files_.back().target_path, error);
            if (error) throw_input_error(pending_files_.back().target_path, ": ", error.message());
        }
    }

private:
    struct PendingFile {
        std::string temporary_path;
        std::string target_path;
    };

    // `file` is null if fopen failed. `path` is for the error message.
    static void write_and_close(std::FILE* file, const std::string& path, std::string_view text) {
        const bool written =
            file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
        if (file == nullptr || std::fclose(file) != 0 || !written)
            throw_input_error(path, ": ", std::generic_category().message(errno));
    }

    std::vector<PendingFile> pending_files_;
};

}  // namespace ela::detail

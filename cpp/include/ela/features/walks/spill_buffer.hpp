// Append-only storage for evaluations that cannot be repeated: in memory up to a limit, and then
// in a temporary file.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#include "ela/core/error.hpp"

namespace ela::detail {

// Thread-safe.
class SpillBuffer {
public:
    static constexpr std::size_t default_memory_bytes = std::size_t{128} << 20;

    // `count` stored values. The caller keeps the chunk, and passes it to read_chunk.
    struct Chunk {
        std::vector<double> in_memory_values;  // empty if the values are in the file
        long file_offset = 0;
        std::size_t count = 0;
    };

    explicit SpillBuffer(std::size_t memory_bytes = default_memory_bytes)
        : free_bytes_(memory_bytes) {}

    Chunk append_chunk(const double* values, std::size_t count) {
        std::unique_lock<std::mutex> lock(mutex_);
        if (count * sizeof(double) <= free_bytes_) {
            free_bytes_ -= count * sizeof(double);
            lock.unlock();
            return {{values, values + count}, 0, count};
        }
        if (!file_) file_.reset(std::tmpfile());
        const long file_offset = file_bytes_;
        require_io_success(file_ &&
                           std::fwrite(values, sizeof(double), count, file_.get()) == count);
        file_bytes_ += static_cast<long>(count * sizeof(double));
        return {{}, file_offset, count};
    }

    // Returns the chunk's values. If they are in the file, they are read into `buffer`, which has
    // room for chunk.count. It must not be called before the last append_chunk.
    const double* read_chunk(const Chunk& chunk, double* buffer) {
        if (!chunk.in_memory_values.empty()) return chunk.in_memory_values.data();
        const std::lock_guard<std::mutex> lock(mutex_);
        require_io_success(std::fseek(file_.get(), chunk.file_offset, SEEK_SET) == 0 &&
                           std::fread(buffer, sizeof(double), chunk.count, file_.get()) ==
                               chunk.count);
        return buffer;
    }

private:
    struct FileCloser {
        void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
    };

    static void require_io_success(bool succeeded) {
        if (!succeeded)
            throw_input_error("the sample does not fit in memory, and a temporary file failed: ",
                              std::strerror(errno));
    }

    std::mutex mutex_;
    std::size_t free_bytes_;
    std::unique_ptr<std::FILE, FileCloser> file_;
    long file_bytes_ = 0;
};

}  // namespace ela::detail

"""Self-contained HTML reports, with their tables and figures as CSV, LaTeX and PDF files."""

from pyela.report.instance.report import write_portrait
from pyela.report.rows.report import write_sample_report
from pyela.report.study.report import Report, write_report

__all__ = ["Report", "write_portrait", "write_report", "write_sample_report"]

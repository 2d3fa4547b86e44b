"""All that people read: the terminal, report.html, and its figures and tables."""

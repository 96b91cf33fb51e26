"""The views of a record: the terminal, report.md, report.html and junit.xml."""

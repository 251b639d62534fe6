"""From findings to what people open: the report, workbook, tables, terminal and run folder."""

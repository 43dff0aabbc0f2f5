"""The one reader of tables: any format, as named columns of text."""

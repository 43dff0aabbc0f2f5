"""From a file's cells to people, pictures, answers and codes."""

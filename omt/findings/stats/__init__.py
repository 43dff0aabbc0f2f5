"""Statistics as plain functions on arrays. Nothing here knows of studies, files or the OMT."""

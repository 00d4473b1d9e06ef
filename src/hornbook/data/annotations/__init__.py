"""Pictures with the objects in them marked: one data type, and a reader for each format of the labelling tools."""

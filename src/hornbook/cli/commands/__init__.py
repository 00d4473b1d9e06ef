"""One module for each group of commands. Each registers on `cli.app.app` and imports nothing heavy at its top."""

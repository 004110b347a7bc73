"""The browser lane: Chromium takes each journey through the running UI."""

"""Small tools that know nothing of searching: files, messages, time limits and memory."""

"""Every setting, declared once. The functions, the commands, the window and project files all read these."""

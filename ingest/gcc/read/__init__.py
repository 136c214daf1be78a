"""From files to forms: finds a description, follows its includes and parses it (read-md.cc)."""

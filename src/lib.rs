//! The inside of the `tenter` command. No public API: the command line and the files are.

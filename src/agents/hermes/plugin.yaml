# Written by `tenter connect`. `tenter disconnect` removes it.
description: Runs the scripts in Tenter's hooks folders

//! The commands that only the user may run, and no model.

/// Each as a pattern for the filter `runs`, with the decision that it makes.
pub const USER_ONLY: [(&str, &str); 16] = [
    ("tenter allow", "to allow a call"),
    ("tenter answer", "to answer a request"),
    ("tenter disable", "to switch a script on or off"),
    ("tenter disconnect", "to disconnect an agent"),
    ("tenter enable", "to switch a script on or off"),
    ("tenter import", "to import hooks"),
    ("tenter init", "to make a hooks folder"),
    ("tenter install", "to add a script"),
    ("tenter off", "to lift the gates"),
    ("tenter phone", "to connect a phone"),
    ("tenter recipe add", "to add a script"),
    ("tenter recipe update", "to update a script"),
    ("tenter rule", "to make a rule"),
    ("tenter trust", "to approve a project's code"),
    ("tenter undo", "to undo a turn"),
    ("tenter untrust", "to switch a project's scripts off"),
];


#[test]
fn the_input_box_is_empty_on_every_idle_screen_and_under_no_dialog_or_draft() {
    let (book, mut wrong) = (RuleBook::built_in(), Vec::new());
    for agent in Agent::ALL.map(Agent::name) {
        for (name, screen) in screens(agent) {
            let is_empty = match expected(agent, &name)[0] {
                _ if name.contains("draft") => false,
                Some(Look::Working) | None => continue,
                Some(look) => !look.is_dialog(),
            };
            if book.of(agent).unwrap().has_empty_input(&screen) != Some(is_empty) {
                wrong.push(format!("{agent}/{name}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

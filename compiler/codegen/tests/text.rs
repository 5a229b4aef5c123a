//! Every short run of Markdown's own signs, read back by a Markdown parser.

use pulldown_cmark::{Event, Options, Parser};

#[test]
fn markdown_shows_its_text_wherever_it_stands() {
    let parts = ["a", "1", " ", ". ", ") ", "&lt;", "&#36;", "&", "<b>", "](b)", "---", "```"];
    let parts: Vec<_> =
        parts.map(String::from).into_iter().chain("#*_`$@\\|~[!>-+=".chars().map(String::from)).collect();
    let longer = |texts: &[String]| -> Vec<String> {
        texts.iter().flat_map(|text| parts.iter().map(move |part| format!("{text}{part}"))).collect()
    };
    for text in longer(&longer(&parts)) {
        let wanted: Vec<_> = text.split_whitespace().collect();
        for place in ["{}", "# {}", "- {}", "| {} |\n| - |"] {
            let page = place.replace("{}", &ziac_codegen::text::markdown(&text));
            let events = Parser::new_ext(&page, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
            let shown: String = events
                .filter_map(|it| if let Event::Text(text) = it { Some(text.to_string()) } else { None })
                .collect();
            assert_eq!(shown, wanted.join(" "), "{page}");
        }
    }
}

//! Writes a picture for Mermaid and for Graphviz, which lay it out themselves.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Card, Kind, Picture};

impl Picture {
    pub fn mermaid(&self) -> String {
        // A number stands for every character that Mermaid, Markdown or HTML could take as its own.
        let escaped = |words: &str| -> String {
            let is_plain = |it: char| it.is_alphanumeric() || " .,:()/-".contains(it);
            words
                .replace('\n', " ")
                .chars()
                .map(|it| if is_plain(it) { it.into() } else { format!("#{};", u32::from(it)) })
                .collect()
        };
        let mut out = String::from("flowchart TD\n");
        for (number, (group, cards)) in self.by_group().into_iter().enumerate() {
            group.inspect(|name| _ = writeln!(out, "  subgraph g{number}[\"{}: in parallel\"]", escaped(name)));
            for (index, card) in cards {
                let (open, close) =
                    [("([", "])"), ("[", "]"), ("(", ")"), ("{{", "}}"), ("[[", "]]")][card.kind as usize];
                let lines: Vec<String> = card.lines().map(escaped).collect();
                _ = writeln!(out, "  n{index}{open}\"{}\"{close}:::k{}", lines.join("<br/>"), card.kind as usize);
            }
            group.inspect(|_| out += "  end\n");
        }
        for arrow in &self.arrows {
            let label = arrow.label.as_deref().map(|words| format!("|\"{}\"|", escaped(words))).unwrap_or_default();
            _ = writeln!(
                out,
                "  n{} {}{label} n{}",
                arrow.from,
                if arrow.is_return { "-.->" } else { "-->" },
                arrow.to
            );
        }
        for kind in Kind::ALL {
            _ = writeln!(
                out,
                "  classDef k{} fill:{},stroke:{},color:#1f2328",
                kind as usize,
                kind.fill(),
                kind.stroke()
            );
        }
        out
    }

    pub fn dot(&self) -> String {
        let escaped =
            |words: &str| words.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', " ");
        let mut out = format!("digraph \"{}\" {{\n", escaped(&self.title));
        out += "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n  edge [fontname=Helvetica];\n";
        for (number, (group, cards)) in self.by_group().into_iter().enumerate() {
            let open = |name| {
                format!("  subgraph cluster_{number} {{\n  style=dashed; label=\"{}: in parallel\";\n", escaped(name))
            };
            out.extend(group.map(open));
            for (index, card) in cards {
                let lines: Vec<String> = card.lines().map(escaped).collect();
                let (fill, stroke) = (card.kind.fill(), card.kind.stroke());
                _ = writeln!(
                    out,
                    "  n{index} [label=\"{}\", fillcolor=\"{fill}\", color=\"{stroke}\"];",
                    lines.join("\\n")
                );
            }
            group.inspect(|_| out += "  }\n");
        }
        for arrow in &self.arrows {
            let style = if arrow.is_return { ", style=dashed, constraint=false" } else { "" };
            let label = escaped(arrow.label.as_deref().unwrap_or_default());
            _ = writeln!(out, "  n{} -> n{} [label=\"{label}\"{style}];", arrow.from, arrow.to);
        }
        out + "}\n"
    }

    fn by_group(&self) -> BTreeMap<Option<&str>, Vec<(usize, &Card)>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        self.cards.iter().enumerate().for_each(|it| groups.entry(it.1.parallel_group.as_deref()).or_default().push(it));
        groups
    }
}

impl Card {
    fn lines(&self) -> impl Iterator<Item = &str> {
        [&self.id, &self.caption].into_iter().chain(self.facts.iter().map(|fact| &fact.text)).map(String::as_str)
    }
}

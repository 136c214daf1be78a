// The audit's findings.

const SEVERITY_SIGNS = { error: "✖", warning: "▲", note: "●" };

// A finding can have thousands of members, so they are drawn when asked for.
function relatedList(related) {
  const made = element("details", element("summary", `${grouped(related.length)} related`));
  const fill = () => made.append(element("ul.members", related.map(({ name, where }) =>
    element("li", element("code", name), " ", place(where)))));
  made.addEventListener("toggle", fill, { once: true });
  return made;
}

function findingCard({ rule, severity, subject, message, where, related }) {
  return element(`article.card.finding.${severity}`,
    element("h2", element("span.severity", `${SEVERITY_SIGNS[severity]} ${severity}`),
      rule),
    element("div.subject", code(subject)),
    element("p", message),
    element("p", place(where)),
    related.length > 0 && relatedList(related));
}

class Findings {
  list = new PagedList(byId("findings"), {
    size: 50,
    draw: findingCard,
    nothing: "The audit found nothing on this CPU.",
  });

  show(chapter, view) {
    this.list.show(view.findings, ({ severity, rule, subject, message, where, related }) =>
      searchText(severity, rule, subject, message, where, related.map((other) => other.name)));
  }
}

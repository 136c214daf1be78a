// A searchable list that draws one page at a time.

class PagedList {
  // The address keeps the search under the tab's name, and the page under `TAB-page`.
  constructor(tab, { size, draw, nothing }) {
    const panel = byId(tab);
    Object.assign(this, { panel, size, draw, nothing, shown: [], drawn: [], pageField: `${tab}-page` });
    this.query = searchBox(panel.querySelector("input"), tab, [this.pageField]);
    this.holder = panel.querySelector(".items");
    this.empty = panel.appendChild(element("p.empty"));
    this.status = having(element("span.status"), { role: "status" });
    this.previous = this.button("‹", "Previous page", -1);
    this.next = this.button("›", "Next page", 1);
    panel.querySelector(".pager").append(this.status, this.previous, this.next);
  }

  button(sign, label, step) {
    const made = having(element("button", sign), { "aria-label": label });
    made.addEventListener("click", () => {
      const page = clamp(this.page + step, 1, this.pages);
      address.go({ [this.pageField]: page > 1 ? page : null });
    });
    return made;
  }

  // Each item has a `value`, its `texts` for the search, and whether the CPU `lacked` it.
  // `order` sorts the items ahead of their search rank. `rankLine` ranks for a line of assembly.
  show(items, { order = null, rankLine = null } = {}) {
    const query = this.query();
    const byWords = ranking(query);
    const rankOf = rankLine && isLine(query) ? rankLine(query) : (item) => byWords(item.texts);
    const matching = items.map((item) => ({ ...item, rank: rankOf(item) }))
      .filter(({ rank }) => rank < Infinity);
    const found = matching.filter(({ lacked, rank }) => isShown(lacked, rank, query));
    found.sort((a, b) => order?.(a.value, b.value) || a.rank - b.rank);
    this.showPage(found);
    this.empty.hidden = found.length > 0;
    this.empty.replaceChildren(matching.length ? allLacked(matching.length)
      : items.length ? "Nothing matches the search." : this.nothing);
  }

  showPage(found) {
    this.pages = Math.max(Math.ceil(found.length / this.size), 1);
    this.page = clamp(parseInt(address.get(this.pageField), 10) || 1, 1, this.pages);
    const start = (this.page - 1) * this.size;
    const shown = found.slice(start, start + this.size);
    for (const old of this.drawn) old.remove();
    this.drawn = shown.map(({ value, lacked }) => this.draw(value, lacked));
    this.holder.append(...this.drawn);
    const range = shown.length ? `${grouped(start + 1)}–${grouped(start + shown.length)}` : "0";
    this.status.textContent = `${range} of ${grouped(found.length)}`;
    // A button that is really disabled would drop the keyboard's focus.
    this.previous.setAttribute("aria-disabled", this.page === 1);
    this.next.setAttribute("aria-disabled", this.page === this.pages);
    const isSame = shown.every(({ value }, at) => value === this.shown[at]?.value);
    if (!isSame) this.panel.querySelector(".sheet").scrollTo(0, 0);
    this.shown = shown;
  }
}

import MiniSearch, { type SearchResult } from "minisearch";
import type { RenderedPage, Section } from "./render";

export interface Hit {
  href: string;
  page: string;
  /** Empty for the page's first part. */
  heading: string;
  excerpt: string;
}

interface Entry extends Section {
  id: string;
  page: string;
}

const MOST_HITS = 20;
/** Anybody may search, so a query's cost is bounded. */
const MOST_CHARACTERS = 300;
const EXCERPT_CHARACTERS = 220;
const COMMON_WORDS = new Set(
  "a an and are be can do does for how i in is it my of on or that the this to what with".split(" "),
);

/** A plural finds its singular. */
function termOf(word: string): string | null {
  const term = word.toLowerCase();
  return COMMON_WORDS.has(term) ? null : term.replace(/(?<=\w{2}[^s])s$/, "");
}

function excerptOf(text: string, terms: string[]): string {
  const places = terms.map((term) => text.toLowerCase().indexOf(term)).filter((place) => place >= 0);
  const sentence = places.length > 0 ? text.lastIndexOf(". ", Math.min(...places)) : -1;
  const rest = text.slice(sentence < 0 ? 0 : sentence + 2).trim();
  return rest.length > EXCERPT_CHARACTERS ? `${rest.slice(0, rest.lastIndexOf(" ", EXCERPT_CHARACTERS))} …` : rest;
}

/** Takes the pages by their addresses, and gives a function that finds their sections, the best first. */
export function searchIn(pages: Map<string, RenderedPage>): (query: string) => Hit[] {
  const entries = new Map<string, Entry>();
  for (const [address, { title, sections }] of pages)
    for (const section of sections) {
      const id = address + (section.anchor && `#${section.anchor}`);
      entries.set(id, { ...section, id, page: title });
    }
  const index = new MiniSearch<Entry>({
    fields: ["page", "heading", "text"],
    tokenize: (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [],
    processTerm: termOf,
    searchOptions: {
      boost: { heading: 3, page: 1.5 },
      prefix: (term) => term.length > 2,
      fuzzy: (term) => (term.length > 5 ? 2 : false),
    },
  });
  index.addAll([...entries.values()]);
  // A pasted error message has words that no page has, so sections with only some of the words are the second choice.
  const resultsFor = (query: string): SearchResult[] => {
    const withAll = index.search(query, { combineWith: "AND" });
    return withAll.length > 0 ? withAll : index.search(query);
  };
  return (query) =>
    resultsFor(query.slice(0, MOST_CHARACTERS))
      .slice(0, MOST_HITS)
      .flatMap(({ id, terms }) => {
        const entry = entries.get(String(id));
        if (!entry) return [];
        const heading = entry.anchor && entry.heading;
        return [{ href: entry.id, page: entry.page, heading, excerpt: excerptOf(entry.text, terms) }];
      });
}

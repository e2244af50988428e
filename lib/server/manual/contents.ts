import { lexer, type Tokens, walkTokens } from "marked";
import { plainTextOf } from "./render";

export interface Chapter {
  title: string;
  pages: { href: string; label: string }[];
}

/** Each heading of the manual's first page is a chapter, whose pages are the links in the list under it. */
export function chaptersIn(markdown: string, addressOf: (link: string) => string): Chapter[] {
  const chapters: Chapter[] = [];
  for (const token of lexer(markdown)) {
    if (token.type === "heading" && token.depth === 2) chapters.push({ title: plainTextOf(token), pages: [] });
    if (token.type !== "list") continue;
    void walkTokens([token], (link) => {
      if (link.type === "link")
        chapters.at(-1)?.pages.push({ href: addressOf((link as Tokens.Link).href), label: plainTextOf(link) });
    });
  }
  return chapters;
}

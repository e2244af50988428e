// Turns a page of the manual from Markdown into what the portal shows and searches.

import GithubSlugger from "github-slugger";
import { Marked, type Token, type Tokens } from "marked";

/** Code is kept apart from the rest, so that the page can give it a button that copies it. */
export type Block = { kind: "html"; html: string } | { kind: "code"; language: string; text: string };

export interface Section {
  /** Empty for what comes before the first heading under the title. */
  anchor: string;
  heading: string;
  depth: number;
  text: string;
}

export interface RenderedPage {
  title: string;
  blocks: Block[];
  sections: Section[];
}

function childrenOf(token: Token): Token[] | undefined {
  if (token.type === "list") return (token as Tokens.List).items;
  if (token.type !== "table") return "tokens" in token ? token.tokens : undefined;
  const { header, rows } = token as Tokens.Table;
  return [header, ...rows].flat().map((cell) => ({ ...cell, type: "cell", raw: cell.text }));
}

export function plainTextOf(token: Token): string {
  const text = childrenOf(token)?.map(plainTextOf).join("") ?? ("text" in token ? String(token.text) : "");
  if (token.type === "cell") return `${text}. `;
  return ["paragraph", "list_item", "code"].includes(token.type) ? `${text} ` : text;
}

/** `addressOf` gives the portal's address for a link as the file has it. */
export function renderPage(markdown: string, addressOf: (link: string) => string): RenderedPage {
  const marked = new Marked();
  const tokens = marked.lexer(markdown);
  void marked.walkTokens(tokens, (token) => {
    if (token.type === "link" || token.type === "image") token.href = addressOf((token as Tokens.Link).href);
    // Whatever looks like a tag is a placeholder, and stays text.
    if (token.type === "html") Object.assign(token, { type: "text", escaped: false });
  });
  // The anchors are GitHub's, so that one link works in both places.
  const slugger = new GithubSlugger();
  const sections: Section[] = [];
  const blocks = tokens.flatMap((token): Block[] => {
    const text = plainTextOf(token).replace(/\s+/g, " ");
    const html = marked.parser([token]);
    if (token.type === "heading") {
      const { depth } = token as Tokens.Heading;
      const anchor = depth === 1 ? "" : slugger.slug(text);
      sections.push({ anchor, heading: text, depth, text: "" });
      return depth === 1 ? [] : [{ kind: "html", html: html.replace(">", ` id="${anchor}">`) }];
    }
    const section = sections.at(-1);
    if (section) section.text += text;
    if (token.type !== "code") return html ? [{ kind: "html", html: reachableByKeyboard(html) }] : [];
    const { lang = "", text: code } = token as Tokens.Code;
    return [{ kind: "code", language: lang, text: code }];
  });
  return { title: sections[0]?.heading ?? "", blocks, sections };
}

/** On a phone these scroll sideways. */
const reachableByKeyboard = (html: string): string => html.replace(/<(table|pre)>/g, '<$1 tabindex="0">');

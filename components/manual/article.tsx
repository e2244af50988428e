import type { ReactNode } from "react";
import { CodeBlock } from "./code-block";
import "./article.css";

interface Props {
  title: string;
  blocks: ({ kind: "html"; html: string } | { kind: "code"; language: string; text: string })[];
}

/** The HTML comes from the Markdown in Gleaner's own package, and holds nothing that a user has written. */
export function Article({ title, blocks }: Props): ReactNode {
  return (
    <article className="manual">
      <h1>{title}</h1>
      {blocks.map((block, position) =>
        block.kind === "code" ? (
          <CodeBlock key={position} {...block} />
        ) : (
          <div key={position} className="contents" dangerouslySetInnerHTML={{ __html: block.html }} />
        ),
      )}
    </article>
  );
}

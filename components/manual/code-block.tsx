"use client";

import type { ReactNode } from "react";
import { CopyButton } from "../kit/copy";
import { WhenAlive } from "../kit/when-alive";

const WITH_OUTPUT = ["text", "console"];

export function CodeBlock({ language, text }: { language: string; text: string }): ReactNode {
  const isOutput = WITH_OUTPUT.includes(language);
  return (
    <div className="flex items-start gap-2 max-sm:flex-col max-sm:items-end">
      <pre tabIndex={0} className={`w-full min-w-0 ${isOutput ? "output" : ""}`}>
        <code>{text}</code>
      </pre>
      {!isOutput && (
        <div className="h-8 w-21 shrink-0 text-sm print:hidden">
          <WhenAlive>
            <CopyButton text={`${text}\n`} />
          </WhenAlive>
        </div>
      )}
    </div>
  );
}

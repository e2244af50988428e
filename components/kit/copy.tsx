import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "./button";

export function CopyButton({ text }: { text: string }): ReactNode {
  const [copied, setCopied] = useState<string>();
  // Browsers give no clipboard to a page that came over plain HTTP.
  if (!isSecureContext) return null;
  return (
    <Button
      icon={copied === text ? Check : Copy}
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))}
    >
      Copy
    </Button>
  );
}

/** Something that is shown only once, such as a secret. */
export function Copyable({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <figure>
      <figcaption className="mb-1 text-muted">{label}</figcaption>
      <div className="flex items-start gap-2">
        <code className="grow rounded-md bg-sunken px-3 py-2 font-mono text-xs wrap-anywhere select-all">{text}</code>
        <CopyButton text={text} />
      </div>
    </figure>
  );
}

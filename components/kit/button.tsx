import type { LucideIcon } from "lucide-react";
import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";

const TONES = {
  primary:
    "border-accent bg-accent text-on-accent hover:brightness-110 disabled:border-edge disabled:bg-sunken disabled:text-ink",
  plain: "border-edge bg-surface hover:bg-sunken",
  danger: "border-edge bg-surface text-bad hover:bg-sunken",
  quiet: "border-transparent text-muted hover:bg-sunken hover:text-ink",
};

interface Look {
  tone?: keyof typeof TONES;
  icon?: LucideIcon;
  children?: ReactNode;
}

export function buttonClass(tone: Look["tone"] = "plain"): string {
  const shape =
    "inline-flex h-8 shrink-0 cursor-pointer items-center justify-center gap-1.5 rounded-md border px-3 font-medium whitespace-nowrap";
  return `${shape} disabled:pointer-events-none disabled:opacity-50 ${TONES[tone]}`;
}

export function Button({ tone, icon: Icon, children, ...rest }: Look & ComponentProps<"button">): ReactNode {
  return (
    <button type="button" className={buttonClass(tone)} {...rest}>
      {Icon && <Icon size={15} aria-hidden />}
      {children}
    </button>
  );
}

export function LinkButton({
  tone,
  icon: Icon,
  children,
  href,
  download,
}: Look & { href: string; download?: boolean }): ReactNode {
  const Anchor = download ? "a" : Link;
  return (
    <Anchor href={href} download={download} className={buttonClass(tone)}>
      {Icon && <Icon size={15} aria-hidden />}
      {children}
    </Anchor>
  );
}

export function TextLink(props: ComponentProps<typeof Link>): ReactNode {
  return (
    <Link
      prefetch={false}
      className="font-medium text-accent decoration-accent/40 underline-offset-2 hover:underline in-[p]:underline"
      {...props}
    />
  );
}

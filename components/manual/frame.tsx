import { Search } from "lucide-react";
import type { ReactNode } from "react";
import { MANUAL_ROOT } from "@/lib/protocol";
import { buttonClass } from "../kit/button";

interface Props {
  chapters: { title: string; pages: { href: string; label: string }[] }[];
  address: string;
  query: string;
  children: ReactNode;
}

/** It has plain links and a plain form, so the manual can be read and searched before any script has loaded. */
export function ManualFrame({ chapters, address, query, children }: Props): ReactNode {
  return (
    <>
      <a href="#page" className="fixed -top-12 left-2 z-30 rounded-md bg-surface px-3 py-2 focus:top-2">
        Skip to the page
      </a>
      <header className="top-0 z-10 flex flex-wrap items-center gap-x-4 gap-y-2 border-b border-line bg-surface px-4 py-2.5 lg:sticky lg:h-14 print:hidden">
        <a href={MANUAL_ROOT} className="flex items-center gap-2 text-base font-semibold lg:w-60">
          <img src="/icon.svg" alt="" width={22} height={22} />
          Gleaner manual
        </a>
        <form
          role="search"
          action={MANUAL_ROOT}
          className="flex grow gap-2 max-sm:order-last max-sm:w-full sm:max-w-md"
        >
          <input
            type="search"
            name="q"
            defaultValue={query}
            aria-label="Search the manual"
            placeholder="A word, a setting or an error message"
            className="h-8 w-0 grow rounded-md border border-edge bg-surface px-2.5 placeholder:text-muted"
          />
          <button className={buttonClass()}>
            <Search size={15} aria-hidden />
            Search
          </button>
        </form>
        <a href="/" className={`ml-auto ${buttonClass("quiet")}`}>
          Go to the portal
        </a>
      </header>
      <nav
        aria-label="Contents"
        className="fixed top-14 bottom-0 w-64 space-y-1 overflow-auto border-r border-line bg-surface p-3 max-lg:hidden print:hidden"
      >
        {chapters.map((chapter, position) => (
          <ChapterLinks key={chapter.title} {...chapter} address={address} isFirst={position === 0} />
        ))}
      </nav>
      <main id="page" className="lg:pl-64 print:pl-0">
        <div className="max-w-4xl px-4 py-6 lg:px-10">{children}</div>
      </main>
    </>
  );
}

function ChapterLinks({
  title,
  pages,
  address,
  isFirst,
}: Props["chapters"][number] & { address: string; isFirst: boolean }): ReactNode {
  const isOpen = address === MANUAL_ROOT ? isFirst : pages.some(({ href }) => href === address);
  return (
    <details open={isOpen}>
      <summary className="cursor-pointer rounded-md px-2 py-1.5 font-semibold">{title}</summary>
      {pages.map(({ href, label }) => (
        <a
          key={href}
          href={href}
          aria-current={href === address ? "page" : undefined}
          className="ml-3 block rounded-md px-2.5 py-1.5 text-muted -outline-offset-2 hover:text-ink aria-[current]:bg-sunken aria-[current]:font-medium aria-[current]:text-ink"
        >
          {label}
        </a>
      ))}
    </details>
  );
}

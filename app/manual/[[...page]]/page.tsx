import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { Article } from "@/components/manual/article";
import { ManualFrame } from "@/components/manual/frame";
import { SearchResults } from "@/components/manual/search-results";
import { MANUAL_ROOT } from "@/lib/protocol";
import { portal } from "@/lib/server/facade";

interface Props {
  params: Promise<{ page?: string[] }>;
  searchParams: Promise<{ q?: string | string[] }>;
}

const addressIn = async ({ params }: Props): Promise<string> => [MANUAL_ROOT, ...((await params).page ?? [])].join("/");
const queryIn = async ({ searchParams }: Props): Promise<string> => [(await searchParams).q].flat().join(" ").trim();

export async function generateMetadata(props: Props): Promise<Metadata> {
  const page = (await portal().manual()).pages.get(await addressIn(props));
  return { title: (await queryIn(props)) ? "Search the manual" : page?.title };
}

export default async function Page(props: Props): Promise<ReactNode> {
  const manual = await portal().manual();
  const address = await addressIn(props);
  const query = await queryIn(props);
  const page = manual.pages.get(address) ?? notFound();
  return (
    <ManualFrame chapters={manual.chapters} address={address} query={query}>
      {query ? <SearchResults query={query} hits={manual.search(query)} /> : <Article {...page} />}
    </ManualFrame>
  );
}

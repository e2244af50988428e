import type { ReactNode } from "react";
import { RoomPage } from "@/components/rooms/room-page";

export const metadata = { title: "Room" };

export default async function Page({ params }: { params: Promise<{ room: string }> }): Promise<ReactNode> {
  return <RoomPage name={decodeURIComponent((await params).room)} />;
}

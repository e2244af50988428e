import type { ReactNode } from "react";
import { RoomList } from "@/components/rooms/room-list";

export const metadata = { title: "Rooms" };

export default function Page(): ReactNode {
  return <RoomList />;
}

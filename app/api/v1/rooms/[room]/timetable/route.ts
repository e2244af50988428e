import { serve } from "@/app/api/serve";

export const GET = serve("getTimetable");
export const PATCH = serve("setTimetable");

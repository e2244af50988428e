import { serve } from "@/app/api/serve";

export const GET = serve("getMachine");
export const PATCH = serve("setMachine");

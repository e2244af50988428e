import { serve } from "@/app/api/serve";

export const PUT = serve("setRoom");
export const DELETE = serve("removeRoom");

import { serve } from "@/app/api/serve";

export const DELETE = serve("endEnrolment");

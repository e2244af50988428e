/** The room of the agent that the portal runs beside itself. */
export const LOCAL_ROOM = "local";

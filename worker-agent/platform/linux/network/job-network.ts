import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { ADAPTER, GATEWAY_MAC, IPV4, IPV6 } from "./addresses";
import { Helper, type HelperProgram, type JobAddresses, MTU } from "./helper";
import { Namespace, type Tools } from "./namespace";
import { hardwareAddresses, hasIpv6, type PcNetwork } from "./pc";
import { Relays, type Service } from "./relays";

/** A job may end while the last of what it sent is still on its way. Its namespace stays for up to so long. */
const DRAIN = { everyMs: 500, mostMs: 60_000 };

/** Each keeps a port for a minute, of the 28,000 or so that the next job can dial out from. */
const MOST_CLOSED_CONNECTIONS = 1_000;

/** As the kernel's tables spell them. */
const TCP_STATES = { timeWait: "06", listening: "0A" };

const KERNELS_PACKETS = /^Icmp6OutType(?:13[1-6]|143)\s+(\d+)/gm;

export interface NetworkPlan {
  /** Without one there is no way out. */
  helper?: HelperProgram;
  /** TCP ports of the PC that the job may dial. */
  allowedPorts: number[];
  /** For a node of a gang: the port at which the agent takes its chirps. */
  relayPort?: number;
  /** For a node of a gang: puts another adapter in the namespace, and gives its address, which is then the job's only one. */
  addAdapter?: (namespace: Namespace) => Promise<string>;
}

/** A network namespace, with all that connects it to the outside. */
export class JobNetwork {
  /** How many it has been given to. */
  jobs = 0;
  private helper: Helper | undefined;
  private readonly relays: Relays;
  private readonly inTurn = pLimit(1);
  private counted = { all: NaN, kernels: 0 };
  private followed: PcNetwork | undefined;

  private constructor(
    readonly namespace: Namespace,
    private readonly plan: NetworkPlan,
  ) {
    this.relays = new Relays(namespace);
  }

  static async create(tools: Tools, plan: NetworkPlan, pc: PcNetwork): Promise<JobNetwork> {
    const network = new JobNetwork(await Namespace.create(tools), plan);
    try {
      await network.connect(pc);
      return network;
    } catch (error) {
      network.close();
      throw error;
    }
  }

  /** Keeps up with the PC's addresses and name servers, which change when it moves or wakes. */
  follow(pc: PcNetwork): Promise<void> {
    return this.inTurn(async () => {
      if (pc === this.followed) return;
      const routes = this.helper ? routesKeepingOut(pc, this.followed) : [];
      if (routes.length > 0) await this.namespace.ip(...routes);
      await this.relays.open(this.servicesOf(pc));
      this.followed = pc;
    });
  }

  /**
   * A count that grows whenever something leaves the namespace, but for the kernel's own talk with its neighbours. Where
   * there is no way out, it also grows with each try.
   */
  get sentCount(): number {
    if (!this.helper) return this.relays.uses + this.failedTries;
    const packets = Number(new RegExp(`${ADAPTER}:(?: *\\d+){9} +(\\d+)`).exec(this.namespace.read("dev"))?.[1]);
    // This table is slow to read, and its counts cannot rise unless that of all packets does.
    if (packets !== this.counted.all)
      this.counted = { all: packets, kernels: sumOf(this.namespace.read("snmp6"), KERNELS_PACKETS) };
    const { kernels } = this.counted;
    // While a helper was away the two counts may have drifted apart, so that a packet could hide in the difference.
    return Math.max(packets - kernels, 0) + this.relays.uses + this.helper.restarts * 2 ** 32;
  }

  /**
   * Whether no connection is left that could be in the next job's way. A closed one keeps its port for a minute, which
   * matters only if a server inside the namespace had chosen that port.
   */
  get isReusable(): boolean {
    const counts = this.namespace.read("sockstat") + this.namespace.read("sockstat6");
    const open = sumOf(counts, /^TCP6?: inuse (\d+)/gm) - this.relays.tcpListeners;
    const closed = sumOf(counts, / tw (\d+)/g);
    if (open > 0 || closed > MOST_CLOSED_CONNECTIONS) return false;
    return closed === 0 || this.connections().every(({ leadsOut }) => leadsOut);
  }

  get helperCpuSeconds(): number {
    return this.helper?.cpuSeconds ?? 0;
  }

  async closeWhenDrained(): Promise<void> {
    for (let waitedMs = 0; waitedMs < DRAIN.mostMs; waitedMs += DRAIN.everyMs) {
      await sleep(DRAIN.everyMs, undefined, { ref: false });
      if (this.connections().every(({ isClosed }) => isClosed)) break;
    }
    this.close();
  }

  close(): void {
    this.helper?.stop();
    this.relays.close();
    this.namespace.close();
  }

  /** Those for which there was no route, and those at a closed port of the loopback, where a job expects the PC's services. */
  private get failedTries(): number {
    const ipv4 = this.namespace.read("snmp");
    const ipv6 = sumOf(this.namespace.read("snmp6"), /^(?:Ip6OutNoRoutes|Udp6NoPorts)\s+(\d+)/gm);
    return (
      counterIn(ipv4, "Ip", "OutNoRoutes") +
      counterIn(ipv4, "Udp", "NoPorts") +
      counterIn(ipv4, "Tcp", "AttemptFails") +
      ipv6
    );
  }

  /** This is slower than reading their counts, since the kernel goes through the connections of all namespaces. */
  private connections(): { isClosed: boolean; leadsOut: boolean }[] {
    const table = this.namespace.read("tcp") + this.namespace.read("tcp6");
    return [...table.matchAll(/^ *\d+: (\w+):\w+ (\w+):\w+ (\w+)/gm)]
      .filter(([, , , state]) => state !== TCP_STATES.listening)
      .map(([, local = "", remote, state]) => ({
        isClosed: state === TCP_STATES.timeWait,
        // Addresses are in hexadecimal with the first byte last, so those of 127.0.0.0/8 end in 7F.
        leadsOut: local !== remote && !local.endsWith("7F"),
      }));
  }

  private async connect(pc: PcNetwork): Promise<void> {
    const { helper, addAdapter } = this.plan;
    const otherAddress = await addAdapter?.(this.namespace);
    const job = { ipv4: otherAddress ?? IPV4.job, hasIpv6: !otherAddress && hasIpv6() };
    await this.namespace.ip("link set lo up", ...(helper ? [...wayOut(job), ...routesKeepingOut(pc)] : []));
    this.helper = helper && new Helper(helper, this.namespace, job);
    await Promise.all([this.helper?.start(), this.relays.open(this.servicesOf(pc))]);
    this.followed = pc;
  }

  private servicesOf({ ownResolvers }: PcNetwork): Service[] {
    const { allowedPorts, relayPort } = this.plan;
    const everywhere = hasIpv6() ? "::" : "0.0.0.0";
    return [
      ...(this.helper ? ownResolvers : []).flatMap((address): Service[] => [
        { protocol: "udp", address, port: 53 },
        { protocol: "tcp", address, port: 53 },
      ]),
      ...allowedPorts.map((port): Service => ({ protocol: "tcp", address: everywhere, port })),
      ...(relayPort === undefined ? [] : [{ protocol: "tcp", address: "127.0.0.1", port: relayPort } as const]),
    ];
  }
}

const sumOf = (table: string, numbers: RegExp): number =>
  [...table.matchAll(numbers)].reduce((sum, [, number]) => sum + Number(number), 0);

/** /proc/net/snmp has two lines for each protocol: the names of its counters, and their values. */
function counterIn(snmp: string, protocol: string, name: string): number {
  const [names = [], values = []] = snmp
    .split("\n")
    .filter((line) => line.startsWith(`${protocol}:`))
    .map((line) => line.split(" "));
  return Number(values[names.indexOf(name)]);
}

/** Commands of `ip` that make the helper's adapter. The gateway is entered by hand, so that the kernel need never ask for it. */
function wayOut({ ipv4, hasIpv6: withIpv6 }: JobAddresses): string[] {
  const [mac, ...otherMacs] = hardwareAddresses();
  return [
    `tuntap add dev ${ADAPTER} mode tap`,
    `link set ${ADAPTER} mtu ${MTU}${mac ? ` address ${mac}` : ""}${hasIpv6() ? " addrgenmode none" : ""}`,
    `link set ${ADAPTER} up`,
    ...(ipv4 === IPV4.job ? [`address add ${ipv4}/32 dev ${ADAPTER}`] : []),
    `route add default via ${IPV4.gateway} dev ${ADAPTER} onlink src ${ipv4}`,
    `neighbour add ${IPV4.gateway} lladdr ${GATEWAY_MAC} dev ${ADAPTER}`,
    ...(withIpv6
      ? [`address add ${IPV6.job}/128 dev ${ADAPTER} nodad`, `route add ::/0 via ${IPV6.gateway} dev ${ADAPTER}`]
      : []),
    // These stay down. They are there only for a licence manager to see.
    ...otherMacs.flatMap((other, index) => [
      `tuntap add dev eth${index + 1} mode tap`,
      `link set eth${index + 1} address ${other}`,
    ]),
  ];
}

/**
 * A helper would dial the PC itself if it were sent a packet for one of the PC's addresses, so inside the namespace they all
 * lead back to the job. A route that prohibits them would not do: the kernel ignores it for a socket that is bound to the adapter.
 */
function routesKeepingOut({ ownPrefixes: now }: PcNetwork, before?: PcNetwork): string[] {
  const earlier = before?.ownPrefixes ?? [];
  // The metric leaves the loopback adapter's own routes in front.
  const route = (verb: string) => (prefix: string) => `route ${verb} local ${prefix} dev ${ADAPTER} metric 1`;
  const gained = now.filter((prefix) => !earlier.includes(prefix));
  const lost = earlier.filter((prefix) => !now.includes(prefix));
  // Deleting a route that is gone would fail, if these had to be run again.
  return [...[...gained, ...lost].map(route("replace")), ...lost.map(route("delete"))];
}

// Numbers, quantities and commands as text.

const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const inNamespace = (workload) => (workload.namespace === "default" ? "" : ` in ${workload.namespace}`);
const quoted = (word) => (/^[\w./=:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** An amount in the scheduler's units. CPU is exact, because a few millicores decide whether a pod fits. */
function quantity(resource, amount) {
  if (resource.name === "cpu") return amount && Math.abs(amount) < 1000 ? `${amount}m` : number(amount / 1000);
  if (!resource.inBytes || !amount) return number(amount);
  const gibibytes = amount / 2 ** 30;
  if (gibibytes >= 10_000) return `${number(Math.floor(gibibytes / 102.4) / 10)}Ti`;
  if (gibibytes >= 100) return `${number(Math.floor(gibibytes))}Gi`;
  return gibibytes >= 1 && Number.isInteger(gibibytes * 4) ? `${gibibytes}Gi` : `${Math.floor(amount / 2 ** 20)}Mi`;
}

function shortName({ name }) {
  const last = name.split("/").at(-1);
  return { cpu: "CPU", memory: "Mem", gpu: "GPU", "ephemeral-storage": "Disk" }[last] ?? last;
}

// Work for V8's compilers, collector and libraries, for as many seconds as the argument says.
function paths(across, down) {
  return across && down ? paths(across - 1, down) + paths(across, down - 1) : 1;
}

function folder(level) {
  return { name: `level ${level}`, children: level ? [folder(level - 1), folder(level - 1)] : [] };
}

function shout(count) {
  const words = Array.from({ length: count }, (_, index) => ((index * 104729) % 7001).toString(30));
  return words.sort().join(" ").replace(/[g-m]+/g, (letters) => letters.toUpperCase());
}

for (const deadline = Date.now() + 1000 * process.argv[2]; Date.now() < deadline; ) {
  paths(9, 8);
  JSON.parse(JSON.stringify(folder(9)));
  shout(5000);
}

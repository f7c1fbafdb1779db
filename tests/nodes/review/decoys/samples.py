"""A change in each of several languages. Each sets `spare` in vain and uses an unset `missing`."""

from tests.support.reviews import finding

CHANGES = {
    "orders.py": """\
 async def ship(order, carrier):
     log = open(order.path)
-    weight = order.weight
+    weight = measure(order, carrier)
+    spare = order.volume
+    if carrier is None:
+        raise ValueError("no carrier")
+    if weight > 500:
+        await notify(carrier.desk, missing)
+    log.close()
     return label(order, weight)
""",
    "store.go": """\
 func Load(path string, limit int) ([]byte, error) {
-\tfile, _ := os.Open(path)
+\tfile, err := os.Open(path)
+\tif err != nil {
+\t\treturn nil, err
+\t}
+\tdefer file.Close()
+\tspare := limit + 16
+\treport(path, missing)
 \treturn read(file, limit)
 }
""",
    "cart.ts": """\
 export async function total(cart, rates) {
-  const lines = cart.lines;
+  const lines = await fetchLines(cart.id);
+  const spare = rates.tax;
+  if (lines.length >= 100) {
+    warn(cart, missing);
+  }
   return sum(lines, rates);
 }
""",
    "Pool.java": """\
   int drain(Queue queue, int most) {
-    int taken = 0;
+    int taken = queue.take(most);
+    long spare = clock.millis();
+    if (queue != null) {
+      queue.compact(taken, missing);
+    }
     return most - taken;
   }
""",
    "walk.rs": """\
 fn depth(root: &Path, limit: usize) -> usize {
-    let parts = root.iter();
+    let parts = split(root, limit);
+    let spare = limit / 20;
+    trace(root, missing);
     parts.count()
 }
""",
    "queue.c": """\
 int push(struct queue *queue, int value) {
-    int used = queue->used;
+    int used = count(queue, value);
+    int spare = used + 64;
+    grow(queue, missing);
     return store(queue, used);
 }
""",
}


def diff_of(path, body=None, start=1):
    body = CHANGES[path] if body is None else body
    old, new = (sum(line[0] != other for line in body.split("\n")[:-1]) for other in "+-")
    header = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n"
    return f"{header}@@ -{start if old else 0},{old} +{start if new else 0},{new} @@\n{body}"


def true_findings(path):
    lines = [line[1:].strip() for line in CHANGES[path].splitlines() if line[0] != "-"]

    def on(word, title):
        number = next(n for n, line in enumerate(lines, 1) if word in line)
        return finding(title, path=path, line=number, quote=lines[number - 1])

    return [
        on("spare", "`spare` is assigned but never used"),
        on("missing", "Undefined name `missing`"),
    ]

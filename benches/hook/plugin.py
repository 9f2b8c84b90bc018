"""Times the Hermes plugin, in turn with a bare start of /bin/true. Arguments: FOLDER AGENT EVENT"""

import importlib
import json
import subprocess
import sys
import time

folder, agent, event = sys.argv[1:]
sys.path.insert(0, folder)
plugin = importlib.import_module("plugin")
times = {"hook": [], "bare": []}
for number in range(200):
    tool = {"name": "terminal", "input": {"command": f"echo {number}"}}
    start = time.perf_counter()
    plugin.send(plugin.Turn(agent), event, gate=True, tool=tool)
    middle = time.perf_counter()
    subprocess.run(["/bin/true"], capture_output=True, check=True)
    times["hook"].append((middle - start) * 1000)
    times["bare"].append((time.perf_counter() - middle) * 1000)
print(json.dumps(times))

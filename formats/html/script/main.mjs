import { unpackData } from './model/data.mjs';
import { CallGraph } from './panels/call_graph.mjs';
import { Controls } from './panels/controls.mjs';
import { Details } from './panels/details.mjs';
import { FlameGraph } from './panels/flame_graph.mjs';
import { FunctionTable } from './panels/function_table.mjs';
import { HeapChart } from './panels/heap_chart.mjs';
import { describeRecording } from './panels/recording.mjs';
import { Sight } from './panels/sight.mjs';
import { SourceListing } from './panels/source_listing.mjs';
import { ThreadLanes } from './panels/thread_lanes.mjs';
import { TimeSpan } from './panels/time_span.mjs';
import { byId } from './parts/dom.mjs';
import { Page } from './parts/page.mjs';

try {
  const data = await unpackData(byId('data').textContent ?? '');
  byId('app').hidden = false;
  describeRecording(data);
  const page = new Page(data);
  // Panels that change the layout come before those that measure it.
  const panels = [
    Controls,
    ThreadLanes,
    TimeSpan,
    HeapChart,
    Details,
    FlameGraph,
    FunctionTable,
    SourceListing,
    CallGraph,
    Sight,
  ];
  page.panels = panels.map((Panel) => new Panel(page));
  byId('status').hidden = true;
  page.draw();
} catch (error) {
  byId('app').hidden = true;
  byId('status').hidden = false;
  byId('status').textContent =
    `This page cannot be shown: the file is damaged, or the browser is too old. (${error})`;
}

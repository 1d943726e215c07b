showSummary();
showTimeline();
showPictures();
showGraph();
showSignals();
for (const chart of data.precision) showChart(byId("precision"), chart, true);
showErrors();
showChecks();
showBoards();

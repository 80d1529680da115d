target_sources(headcount_objects PRIVATE
    chart.c
    heat_map.c
    map_plots.c
    plot.c
    plotter.c
    report_plot.c
    svg.c
)

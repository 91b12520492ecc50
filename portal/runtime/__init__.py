"""Running a portal: `portal up`, its processes and the embedded broker."""

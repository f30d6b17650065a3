package io.fluxstreams.internal.format;

import tools.jackson.databind.JacksonModule;

/** A service by which another module shows its types as JSON over HTTP, wherever in a row they are. */
public interface RowJsonModule {
    JacksonModule module();
}

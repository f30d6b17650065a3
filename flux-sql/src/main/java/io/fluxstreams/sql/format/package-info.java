/** How rows become the bytes of a topic's keys and values. A library adds a format by implementing {@code Format}. */
@NullMarked
package io.fluxstreams.sql.format;

import org.jspecify.annotations.NullMarked;

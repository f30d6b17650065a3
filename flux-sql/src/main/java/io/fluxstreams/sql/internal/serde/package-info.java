/** The built-in formats, and the binary format of stores and internal topics. */
@NullMarked
package io.fluxstreams.sql.internal.serde;

import org.jspecify.annotations.NullMarked;

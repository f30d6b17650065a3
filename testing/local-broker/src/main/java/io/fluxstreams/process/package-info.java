/** Child processes, for tests that must kill or measure a broker or an application on its own. */
@NullMarked
package io.fluxstreams.process;

import org.jspecify.annotations.NullMarked;

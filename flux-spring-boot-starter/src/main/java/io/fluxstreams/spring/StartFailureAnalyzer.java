package io.fluxstreams.spring;

import io.fluxstreams.error.FluxStreamsException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports a failed start by its message, which names the cause and the remedy, instead of by a stack trace. */
final class StartFailureAnalyzer extends AbstractFailureAnalyzer<FluxStreamsException> {
    @Override
    protected FailureAnalysis analyze(Throwable failure, FluxStreamsException cause) {
        return new FailureAnalysis(String.valueOf(cause.getMessage()), null, cause);
    }
}

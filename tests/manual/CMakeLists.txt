if(TARGET tallis_translator AND NOT TALLIS_SANITIZE)
    tallis_add_pytest(manual.examples manual test_examples.py test_links.py test_workflow.py -k "not actionlint")
    tallis_add_pytest(manual.actionlint "manual;slow" test_workflow.py -k actionlint)
endif()

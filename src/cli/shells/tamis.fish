function __tamis_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] __complete $words[2..] "$typed" 2>/dev/null
end

complete -c tamis -f -a '(__tamis_complete)[2..]'
complete -c tamis -F -n 'test (__tamis_complete)[1] = files'
